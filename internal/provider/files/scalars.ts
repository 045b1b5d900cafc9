// kubectl reads YAML 1.1's booleans and integers, though not its times or base-60 numbers.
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
    const digits = text.replace(/[-+_]/g, "").replace(/^0(?=[0-7]+$)/, "0o");
    return text.startsWith("-") ? 0 - Number(digits) : Number(digits);
  },
};

/** These go before the tags of YAML's core schema. */
export const KUBECTL_SCALARS = [boolean, integer];
