"""Nothing that a release has offered may go away.

Each folder of released/ has what a release has added: one file for each kind of thing. Add lines to
that of the coming release, and never remove any.
"""

import inspect
import json
import re
from pathlib import Path

import pytest
from google.protobuf.descriptor_pb2 import FieldDescriptorProto

import rankmux
from user import needs


def symbols(user):
    for library in sorted(user.prefix.glob("lib/*.so.*")) + [
        user.prefix / "lib/librankmux_cp2k.so"
    ]:
        names = user.run("nm", "--dynamic", "--defined-only", "--format=just-symbols", library)
        yield from (f"{library.name} {name}" for name in names.stdout.split())


def proto(user):
    for file in user.protocol().file:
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


def c_api(user):
    """Programs have these numbers and layouts compiled in."""
    api = json.loads((user.prefix / "share/rankmux/c_api.json").read_text())

    def spelled(of):
        return of["base"] + "*" * of["pointers"] + "".join(f"[{n}]" for n in of["shape"])

    yield from (f"{name} = {value}" for name, value in api["constants"].items())
    for struct, fields in api["structs"].items():
        for place, (name, of) in enumerate(fields.items()):
            yield f"{struct}.{name} at {place}: {spelled(of)}"
    for name, function in api["functions"].items():
        parameters = ", ".join(map(spelled, function["parameters"].values()))
        yield f"{name}({parameters}): {spelled(function['result'])}"


def paths_in(value, path):
    if isinstance(value, list):
        for item in value:
            yield from paths_in(item, path + "[]")
    elif isinstance(value, dict):
        for key, item in value.items():
            name = path + ("" if path.endswith(" ") else ".")
            name += "KIND" if path.endswith("usage") else key
            yield name
            yield from paths_in(item, name)


def json_keys(user):
    def keys_of(name, *arguments, program=user.rankmux):
        return paths_in(json.loads(user.run(program, *arguments).stdout), name + ": ")

    with user.daemon("--backend=cpu", "--trace", user.home / "trace") as status:
        client = rankmux.connect(directory=next(user.environment["TMPDIR"].glob("rankmux*")))
        client.array(1).close()
        yield from paths_in(status(), "status: ")
    yield from paths_in(json.loads((user.home / "trace").read_text()), "trace: ")
    yield from keys_of("devices", "--list-devices", program=user.prefix / "bin/rankmuxd")
    listing = ["--list-libraries", "--backend=cuda"]
    yield from keys_of("libraries", *listing, program=user.prefix / "bin/rankmuxd")

    user.run(user.rankmux, "run", "--summary=summary", "--", "true")
    yield from paths_in(json.loads((user.home / "summary").read_text()), "summary: ")

    yield from keys_of("advise", "advise", "--json", user.data / "timing_reports/w64PBE.out")

    names = ("ei", "ea", "Tph", "Tpphh", "Vpphh", "Vhhhp", "Vppph")
    job = ["--no=5", "--nv=19", *(f"--{name}={user.data}/h2o_ccpvdz/{name}.bin" for name in names)]
    yield from keys_of("triples", "triples", "--json", "--nocheckpoint", *job)
    for bench, *arguments in [
        ["latency"],
        ["grid", "--repeats=1", user.data / "uks_md.safetensors"],
        ["multiply", "--repeats=1", user.data / "rpa_h2o4_cut.safetensors"],
        ["triples", "--seconds=0.05", "--sizes=3x8"],
    ]:
        yield from keys_of("bench " + bench, "bench", bench, "--json", *arguments)

    # These are printed only beside a peer, most of which need a GPU. Two get the suffix _gflops.
    program = user.rankmux.read_bytes()
    for key in ("peer_ms", "speedup", "difference", "cublas", "peer", "_gflops"):
        if key.encode() + b"\0" in program:
            yield "bench with a peer: " + key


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
@pytest.mark.parametrize("kind", [symbols, c_api, proto, flags, json_keys, python])
def test_nothing_has_gone_and_all_is_listed(user, kind):
    name = f"{kind.__name__}.txt"
    files = Path(__file__).with_name("released").glob("*/" + name)
    released = {line for file in files for line in file.read_text().splitlines()}
    offered = set(kind(user))
    assert sorted(released - offered) == [], "these have gone"
    assert not offered - released, f"add to a {name}:\n" + "\n".join(sorted(offered - released))
