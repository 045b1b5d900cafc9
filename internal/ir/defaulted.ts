// The IR's form for a setting that has a default. The translator fills the default in (translator/defaults.ts), so the
// encoder and `postern explain` only read the value, and cannot disagree about it.

/** The value of a setting, and whether that is its default because no object sets it. */
export interface Defaulted<T> {
  readonly value: T;
  readonly isDefault: boolean;
}
