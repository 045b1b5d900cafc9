// Makes the YAML parser read booleans and integers as kubectl does, so that a file means the same to Postern as to a
// cluster. kubectl follows YAML 1.1, in which `yes` is true and `010` is 8, though it does not read that version's
// times or base-60 numbers.
import type { ScalarTag } from "yaml";

const boolean: ScalarTag = {
  tag: "tag:yaml.org,2002:bool",
  default: true,
  test: /^(y|Y|yes|Yes|YES|on|On|ON|n|N|no|No|NO|off|Off|OFF)$/,
  resolve: (text) => /^(y|on)/i.test(text),
};

const integer: ScalarTag = {
  tag: "tag:yaml.org,2002:int",
  default: true,
  test: /^[-+]?(0x_*[\da-f][\da-f_]*|0o_*[0-7][0-7_]*|0b_*[01][01_]*|\d[\d_]*)$/i,
  resolve(text) {
    // A leading zero means octal, which `Number` reads only as "0o".
    const digits = text.replace(/[-+_]/g, "").replace(/^0(?=[0-7]+$)/, "0o");
    return text.startsWith("-") ? 0 - Number(digits) : Number(digits);
  },
};

/** Custom tags for the parser. They must come before the tags of YAML's core schema, to take precedence. */
export const KUBECTL_SCALARS = [boolean, integer];
