def capsule(
    owner: object,
    address: int,
    device: tuple[int, int],
    code_and_bits: tuple[int, int],
    rows: int,  # 0 for an array of one axis
    columns: int,
    versioned: bool,
    /,
) -> object: ...
