"""The one place that states the release."""

VERSION = "1.0.0"
