"""Chapter 10: named tests on a few replicates, and a trial among laboratories."""
