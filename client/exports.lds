{
  /* All but rankmux_v1_* and rankmux__v1__*, which upb generates. */
  global: rankmux_[a-uw-z]*; rankmux_v[a-z]*;
  local: *;
};
