"""The actions of a group agent. Each takes a batch of states and returns their children."""
