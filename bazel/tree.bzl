"""Lays built files out as an installation."""

def _install_tree(ctx):
    outputs = []
    for target, folder in ctx.attr.files.items():
        for source in target.files.to_list():
            output = ctx.actions.declare_file("/".join([ctx.label.name, folder, source.basename]))

            # Copies, not links: programs find their plug-ins through /proc/self/exe.
            ctx.actions.run_shell(
                command = 'cp "$1" "$2"',
                arguments = [source.path, output.path],
                inputs = [source],
                outputs = [output],
                mnemonic = "Install",
            )
            outputs.append(output)
    return DefaultInfo(files = depset(outputs), runfiles = ctx.runfiles(outputs))

install_tree = rule(
    doc = "Copies each target's files to NAME/FOLDER.",
    implementation = _install_tree,
    attrs = {"files": attr.label_keyed_string_dict(allow_files = True)},
)
