"""One module for each wire format: a request to its JSON body, and a reply to an output."""
