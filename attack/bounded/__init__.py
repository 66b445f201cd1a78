"""Numbers that confine the true count to an interval: rounded, keyed or withheld cells."""
