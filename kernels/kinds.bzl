"""The kinds of work. Each has a folder here, whose targets the plug-ins and the daemon link."""

# A kind has the targets KIND:reference, KIND:self_test, KIND/cpu:engine and KIND/gpu:engine.
KINDS = [
    "dense",
    "grid",
    "multiply",
    "pw",
    "sparse",
    "triples",
    "xc",
]

# OpenCL has these, and gets no new ones.
OPENCL_KINDS = [
    "grid",
    "multiply",
    "triples",
]

def of_each_kind(target, kinds = KINDS):
    """Returns a label for each kind, such as //kernels/grid/cpu:engine for "/cpu:engine"."""
    return ["//kernels/" + kind + target for kind in kinds]
