"""The one place that states the release."""

VERSION = "1.1.0"
