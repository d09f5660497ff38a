"""What to do when a command runs out of memory."""

_FIT = "A fit needs about 1 GB for each million SNPs. Give it more memory."
# By the function of `mrci_bayes` that the command calls.
ADVICE = {
    "demo": "The demo needs about 1 GB. Give it more memory.",
    "fit": _FIT,
    "sample": "Lower --draws or --chains, leave out --exact, or give it more memory.",
    "batch": "Lower --jobs, or give it more memory, and run it again: finished pairs are kept.",
    "report": "Drawing this report needs more memory. Run it on a larger machine.",
    "munge": "Give it more memory, or use an LD reference of fewer SNPs, such as HapMap3's.",
    "ldsc": "Give it fewer traits at a time, or more memory.",
    "sem": "Use fewer traits, give V as a .npy file, or give it more memory.",
    "simulate": "Lower --n-snps or the scenario's reference_people, or give it more memory.",
    "simulate_bias": "Lower --people or --n-snps, or give it more memory.",
    "correct_bias": f"The correction fits the pair. {_FIT}",
    "build_reference": "Use genotypes of fewer people or SNPs, or give it more memory.",
    "validate": "Lower --jobs, or give it more memory, and run it again: finished fits are kept.",
    "benchmark": "Lower --n-snps, choose a smaller --group, or give it more memory.",
}


def memory_advice(function: str) -> str:
    return (
        f"{ADVICE.get(function, 'Give it more memory.')} A limit on virtual memory (ulimit -v) "
        "must be 4 GB or more. Earlier results are unharmed."
    )
