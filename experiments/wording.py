"""Numbers in sentences."""


def parameter_name(parameter: str) -> str:
    return {"epsilon": "ε", "rho": "\N{GREEK SMALL LETTER RHO}"}.get(parameter, parameter)


def count_of(number: int, noun: str) -> str:
    ending = "" if number == 1 else "es" if noun.endswith("s") else "s"
    return f"{number:,} {noun}{ending}"
