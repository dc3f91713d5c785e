"""One module a kind of result, each with `page(result)`."""
