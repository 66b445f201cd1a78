"""Every benchmark, one after another. It takes about 45 minutes on two idle cores."""

import defenses
import exact_strength
import noisy_strength
import protected_strength
import samplers
import speed
import topdown

if __name__ == "__main__":
    timings = (samplers, speed, defenses, topdown)
    for benchmark in (*timings, exact_strength, noisy_strength, protected_strength):
        benchmark.main()
