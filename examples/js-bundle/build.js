// Builds dist/index.js and prints its size. With --parts it prints what takes up the room instead.
import { readFileSync } from "node:fs";
import { gzipSync } from "node:zlib";
import { analyzeMetafileSync, buildSync } from "esbuild";
import options from "./options.js";

const outfile = "dist/index.js";
// The options come first, so that they cannot leave a dependency or its licence out of the bundle.
const { metafile } = buildSync({
  ...options,
  entryPoints: ["src/index.ts"],
  outfile,
  bundle: true,
  format: "esm",
  external: [],
  packages: "bundle",
  legalComments: "eof",
  metafile: true,
});

if (process.argv.includes("--parts")) {
  console.log(analyzeMetafileSync(metafile, { color: false }));
} else {
  const bundle = readFileSync(outfile);
  console.log(`bundle: ${bundle.length} bytes`);
  console.log(`gzipped: ${gzipSync(bundle).length} bytes`);
}
