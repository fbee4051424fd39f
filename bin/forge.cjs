#!/usr/bin/env node
require("../dist/forge.cjs");
