// A table of sentences has one function for each kind of evidence or remedy. The function's parameter is the data
// that this kind carries, so the table also defines the type of that data.

type Table = Record<string, (data: never) => string>;

/** The data for any one entry of a table, such as `{ is: "threshold", needed: 2, threshold: 5 }`. */
export type DataOf<T extends Table> = {
  [Is in keyof T]: { readonly is: Is } & (T[Is] extends (data: infer Data) => string ? Data : never);
}[keyof T];

/** Short for an object with these fields, all numbers or all printable text. */
export type Numbers<Key extends string> = Readonly<Record<Key, number>>;
export type Texts<Key extends string> = Readonly<Record<Key, string>>;

export function say<T extends Table>(table: T, data: { readonly is: keyof T }): string {
  return table[data.is]!(data as never);
}
