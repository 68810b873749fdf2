// Small pieces of English.

export const capitalised = (text) => String(text).replace(/^./, (first) => first.toUpperCase());

/** "Ana, Ben and Cai" */
export const listed = (names) => new Intl.ListFormat("en-GB").format(names);
