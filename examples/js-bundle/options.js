/** @type {import("esbuild").BuildOptions} */
export default {
  minifyWhitespace: false, // hone:tune true|false
  minifyIdentifiers: false, // hone:tune true|false
  minifySyntax: false, // hone:tune true|false
  keepNames: true, // hone:tune true|false
  charset: "ascii", // hone:tune ascii|utf8
  target: "es2016", // hone:tune es2016|es2018|es2020|es2022
};
