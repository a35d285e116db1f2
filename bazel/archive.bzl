"""Collects compiled code in a static library."""

def _archive(ctx):
    context = cc_common.merge_cc_infos(cc_infos = [dep[CcInfo] for dep in ctx.attr.deps]).linking_context
    objects = [
        file
        for target in context.linker_inputs.to_list()
        if ctx.attr.without not in target.owner.name
        for library in target.libraries
        for file in library.pic_objects
    ]
    output = ctx.actions.declare_file(ctx.label.name + ".a")
    ctx.actions.run(
        executable = ctx.attr._toolchain[cc_common.CcToolchainInfo].ar_executable,
        arguments = [ctx.actions.args().add("qcsD", output).add_all(objects)],
        inputs = objects,
        outputs = [output],
        mnemonic = "Archive",
    )
    return DefaultInfo(files = depset([output]))

archive = rule(
    doc = "Makes NAME.a from `deps` and all below, but for the targets with `without` in their names.",
    implementation = _archive,
    attrs = {
        "deps": attr.label_list(providers = [CcInfo]),
        "without": attr.string(mandatory = True),
        "_toolchain": attr.label(default = "@bazel_tools//tools/cpp:current_cc_toolchain"),
    },
)
