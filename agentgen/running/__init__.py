"""Cut a town into partitions, draw them on any number of workers, and put the results together."""
