/**
 * Imports ES modules that are given as text, so that they need no server and no bundler. All editors on a page that
 * carry the same text share one copy.
 * @param {Record<string, string>} sources by file name
 * @param {string} entry
 */
export function load(sources, entry) {
  const shared = Symbol.for("talend_nb.modules");
  globalThis[shared] ??= new Map();
  const urls = globalThis[shared];
  const named = new Map();
  const urlOf = (name) => {
    if (!named.has(name)) {
      const text = sources[name].replace(/ from "\.\/([\w-]+\.js)"/g, (_, other) => ` from "${urlOf(other)}"`);
      const blob = new Blob([`${text}\n//# sourceURL=talend_nb/${name}`], { type: "text/javascript" });
      if (!urls.has(text)) urls.set(text, URL.createObjectURL(blob));
      named.set(name, urls.get(text));
    }
    return named.get(name);
  };
  return import(urlOf(entry));
}
