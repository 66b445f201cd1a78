"""`python -m experiments.cli` is the `censuslab` command."""

from experiments.cli import main

if __name__ == "__main__":
    main()
