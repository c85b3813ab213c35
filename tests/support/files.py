"""Code held in memory, for tests of the rules that read it."""


class MemoryFiles:
    def __init__(self, files):
        self.files = files
        self.read = []
        self.listings = 0

    def paths(self):
        self.listings += 1
        return list(self.files)

    def text(self, path):
        self.read.append(path)
        return self.files.get(path)


def everything_in(folder):
    """Each file and folder below it, with its time and content: equal only if nothing at all was written."""
    return {path: (path.stat().st_mtime_ns, path.is_file() and path.read_bytes()) for path in folder.rglob("*")}


def everything_under(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}
