// Type definitions only.

/**
 * The files of the site, relative to index.html, and the teacher's lessons.
 * @typedef {object} Manifest
 * @property {string} runtime_directory
 * @property {string} plotly
 * @property {string[]} packages
 * @property {number} download_bytes
 * @property {string | null} run
 * @property {Record<string, string>} lessons
 */

/** @typedef {{ manifest: Manifest, link: string, dark: boolean }} StartOptions */

/** @typedef {"download" | "startup" | "crash"} FailureCause */

/**
 * What the worker posts. A reply's `text` is a `Reply` as JSON.
 * @typedef {{ type: "progress", fraction: number }
 *   | { type: "reply", text: string, isStored: boolean }
 *   | { type: "failure", cause: FailureCause }} WorkerEvent
 */

export {};
