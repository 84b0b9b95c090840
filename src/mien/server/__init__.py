"""The HTTP API and the web page of `mien serve`."""
