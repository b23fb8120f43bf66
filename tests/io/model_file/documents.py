def places(node):
    """Each container and key in a JSON document, for a test to damage."""
    for key in node if isinstance(node, dict) else range(len(node)):
        yield node, key
        if isinstance(node[key], dict | list):
            yield from places(node[key])
