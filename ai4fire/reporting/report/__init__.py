"""A run's HTML report; `page` puts it together. Every score, interval and verdict in it is a row of a scorecard."""
