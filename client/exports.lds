{
  global: rankmux_[a-u]*; rankmux_version; rankmux_wait;  /* Not rankmux_v1_*, which upb generates. */
  local: *;
};
