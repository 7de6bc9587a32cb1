"""Building agents and group agents: their states, actions, measures and constraints."""
