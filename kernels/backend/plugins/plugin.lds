{
  global: rankmux_plugin;
  local: *;
};
