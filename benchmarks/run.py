"""Every benchmark, one after another. It takes about half an hour on two idle cores."""

import exact_strength
import noisy_strength
import protected_strength
import samplers
import speed

if __name__ == "__main__":
    for benchmark in (samplers, speed, exact_strength, noisy_strength, protected_strength):
        benchmark.main()
