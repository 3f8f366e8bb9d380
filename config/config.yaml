# Override these with `--config` or `--configfile`. See README.md in this folder.
studies: stroke
data: {}
