"""Invented facts, planted in real chat logs and marked by rule."""
