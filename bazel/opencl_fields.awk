# Prints "RANKMUX_FIELD(Record, field)," for each field of each struct in an OpenCL file, which
# clang-format has laid out.

/^typedef struct/ { inside = 1; count = 0; next }

inside && /^}/ {
  sub(/;/, "", $2)
  for (i = 0; i < count; ++i) print "RANKMUX_FIELD(" $2 ", " fields[i] "),"
  inside = 0
}

# Without comments and array bounds, a field is a name before a comma or a semicolon.
inside {
  sub(/\/\/.*/, "")
  gsub(/\[[^]]*\]/, "")
  for (rest = $0; match(rest, /[A-Za-z_0-9]+[,;]/); rest = substr(rest, RSTART + RLENGTH))
    fields[count++] = substr(rest, RSTART, RLENGTH - 1)
}
