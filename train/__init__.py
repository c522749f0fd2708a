"""Prepare corpora, fit models and measure them."""
