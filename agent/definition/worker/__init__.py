"""Running an agent's own Python in a process of its own, where it can stop or starve nobody else."""
