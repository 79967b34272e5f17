"""What the user's code was seen to read, which its answers depend on."""

# A hash of each thing that was read, by `kind:name`. The kinds are `file`, `folder` (its listing), `variable`,
# `environment` (every variable at once) and `unseen` (a way of reading that cannot be followed).
Reads = dict[str, str]

LOCAL_SERVICE = "unseen:a local service"


def of_kind(reads: Reads, *kinds: str) -> Reads:
    return {read: digest for read, digest in reads.items() if read.partition(":")[0] in kinds}


def unseen(reads: Reads | None) -> list[str]:
    """What may have read more than is listed, such as "a child process"."""
    return sorted(read.partition(":")[2] for read in of_kind(reads or {}, "unseen"))


def reads_differ(one: Reads | None, other: Reads | None) -> bool:
    """Whether something that both read had changed in between."""
    if not (one and other):
        return False
    return any(one[read] != other[read] for read in one.keys() & other.keys())
