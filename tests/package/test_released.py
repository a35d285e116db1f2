"""Nothing that a release has offered may go away.

Each file of released/ lists one kind of such things. Add lines there, and never remove any.
"""

import inspect
import re
from pathlib import Path

import pytest
from google.protobuf.descriptor_pb2 import FieldDescriptorProto, FileDescriptorSet

import rankmux
from user import PYTHON, needs


def symbols(user):
    for library in sorted(user.prefix.glob("lib/*.so.*")) + [
        user.prefix / "lib/librankmux_cp2k.so"
    ]:
        names = user.run("nm", "--dynamic", "--defined-only", "--format=just-symbols", library)
        yield from (f"{library.name} {name}" for name in names.stdout.split())


def proto(user):
    folder = user.prefix / "share/rankmux/proto"
    user.run(PYTHON, "-m", "grpc_tools.protoc", "-I", folder, "-oset", *folder.iterdir())
    for file in FileDescriptorSet.FromString((user.home / "set").read_bytes()).file:
        for service in file.service:
            for call in service.method:
                ends = [(call.client_streaming, call.input_type)]
                ends += [(call.server_streaming, call.output_type)]
                types = " -> ".join("stream " * streams + name for streams, name in ends)
                yield f"{file.package}.{service.name}/{call.name} {types}"
        for enum in file.enum_type:
            yield from (f"{enum.name}.{value.name} = {value.number}" for value in enum.value)
        for message in file.message_type:
            for field in message.field:
                kind = field.type_name or FieldDescriptorProto.Type.Name(field.type)[5:].lower()
                repeated = "repeated " * (field.label == field.LABEL_REPEATED)
                yield f"{message.name}.{field.name} = {field.number} {repeated}{kind}"


def flags(user, commands=(["rankmux"], ["rankmuxd"])):
    for program, *verbs in commands:
        text = user.run(user.prefix / "bin" / program, *verbs, "--help").stdout
        for names in re.findall(r"^ {2,10}((?:-[^ ,{]+,? *)+)", text, re.MULTILINE):
            yield from (" ".join([program, *verbs, name]) for name in re.findall(r"-[^ ,]+", names))
        more = re.findall(r"^  ([a-z]+) ", text.partition("SUBCOMMANDS:")[2], re.MULTILINE)
        yield from flags(user, [[program, *verbs, verb] for verb in more])


def status_keys(user):
    with user.daemon() as status:
        client = rankmux.connect(directory=next(user.environment["TMPDIR"].glob("rankmux*")))
        client.array(1).close()
        now = status()
    yield from now
    yield from ("ranks[]." + key for key in now["ranks"][0])
    yield from ("usage.KIND." + key for key in now["usage"]["create_array"])


def python(_user):
    def describe(name, thing):
        yield name
        if inspect.isfunction(thing):
            for place, parameter in enumerate(inspect.signature(thing).parameters.values()):
                by_place = parameter.kind == parameter.POSITIONAL_OR_KEYWORD
                if parameter.name != "self":
                    yield f"{name}({parameter.name})" + f" at {place}" * by_place
        elif inspect.isclass(thing):
            for member in {*vars(thing), *vars(thing).get("__annotations__", ())}:
                if not member.startswith("_"):
                    yield from describe(f"{name}.{member}", getattr(thing, member, None))

    for module in (rankmux, rankmux.pyscf):
        for name in module.__all__:
            yield from describe(f"{module.__name__}.{name}", getattr(module, name))


@needs("nm")
@pytest.mark.parametrize("kind", [symbols, proto, flags, status_keys, python])
def test_nothing_has_gone_and_all_is_listed(user, kind):
    file = Path(__file__).with_name("released") / f"{kind.__name__}.txt"
    released, offered = set(file.read_text().splitlines()), set(kind(user))
    assert sorted(released - offered) == [], "these have gone"
    assert not offered - released, f"add to {file.name}:\n" + "\n".join(sorted(offered - released))
