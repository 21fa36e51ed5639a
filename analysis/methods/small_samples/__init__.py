"""The named tests of a laboratory: on a few replicates, and on a trial among laboratories."""
