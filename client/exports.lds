{
  global: rankmux_[!v]*; rankmux_v[!1]*;  /* All but rankmux_v1_*, which upb generates. */
  local: *;
};
