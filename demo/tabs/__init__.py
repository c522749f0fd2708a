"""The views above the player, one module for each."""
