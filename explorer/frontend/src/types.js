// Type definitions only. The messages mirror explorer/session/protocol.py, which documents them.

/** @typedef {"fact" | "token"} Unit */
/** @typedef {Record<Unit, number>} Position */
/** @typedef {Record<string, string>} Fields */
/** @typedef {{ type: string } & Record<string, unknown>} Action */
/** @typedef {Action & { id: string, revision: number }} QueuedAction */

/** @typedef {string | (() => Promise<string>)} PlotlyUrl A function is called only on demand. */

/**
 * @typedef {object} FrameRequest
 * @property {number} id
 * @property {string} state_update_id
 * @property {number} position
 * @property {Unit} unit
 * @property {number | null} [previous_position]
 * @property {number} [first_position]
 * @property {number} [frame_count]
 * @property {number} [stride]
 * @property {boolean} include_hover
 * @property {boolean} [is_fast_playback]
 * @property {number} [text_interval]
 * @property {boolean} dark
 * @property {string} last_changed_key
 * @property {Fields} fields
 * @property {QueuedAction} [action]
 * @property {Record<string, string | null>} storage
 */

/**
 * @typedef {object} FrameResponse
 * @property {string} page
 * @property {number} revision
 * @property {string} layout
 * @property {Position} end_position
 * @property {Frame[]} frames
 * @property {{ id: number, fields: Fields, dark: boolean, is_playing: boolean }} request
 * @property {{ id: string, fields: Fields, sets_position: boolean, replaces_fields: boolean }} state_update
 * @property {string} dataset_digest
 * @property {string} session_id
 * @property {string} query_string
 * @property {string} acknowledged_action_id
 * @property {string} error
 * @property {StorageRequest | null} storage
 * @property {PlotlyUrl} [plotly_url] Added by a host whose page does not already include plotly.js.
 */

/**
 * @typedef {object} Frame
 * @property {Position} position
 * @property {boolean} include_hover
 * @property {Regions} regions
 * @property {boolean} is_breakpoint
 */

/**
 * Markup or a figure for each region. `mode` and `download` are directives, not regions.
 * @typedef {Record<string, string | Figure> & { mode?: string, download?: Download }} Regions
 */

/** @typedef {{ name: string, format: string, text?: string, figure?: Figure }} Download */
/** @typedef {{ key: string, expected: string | null, value: string }} StorageWrite */
/** @typedef {{ refresh: boolean, keys: string[], writes: StorageWrite[] }} StorageRequest */

/**
 * The JSON in a `data-click` attribute.
 * @typedef {object} Click
 * @property {Fields} [fields] Fields to set.
 * @property {Partial<Position>} [position] A position to seek to.
 * @property {string} [page] A page to navigate to, after `action`.
 * @property {Action} [action] An action to send to the session.
 * @property {boolean} [play] Whether to start playback.
 * @property {string} [focus] The field or region to focus after the next paint.
 */

/**
 * The connection between a player and its source of frames.
 * @typedef {object} Transport
 * @property {(request: FrameRequest) => void} send Must not deliver the response synchronously.
 * @property {(listener: (response: FrameResponse) => void) => void} subscribe Called once, on mount.
 * @property {boolean} [isReadOnly] Whether to disable everything but the playback bar.
 */

// The subset of Plotly's figure schema that the player reads.

/** @typedef {{ data: Trace[], layout: Layout }} Figure */
/** @typedef {HeatmapTrace | LineTrace} Trace */
/** @typedef {{ text: string[], textfont: { size: number } }} PointLabels */
/** @typedef {{ color: string, width: number, dash?: string }} LineStyle */
/** @typedef {{ type: "scatter", x: number[], y: number[], line: LineStyle }} LineTrace */
/** @typedef {{ x0: number, x1: number, y0: number, y1: number, line: LineStyle }} Shape */
/** @typedef {[x: number[], y: number[]]} Zoom */

/**
 * @typedef {object} HeatmapTrace
 * @property {"heatmap"} type
 * @property {(number | null)[][]} z Indices into `colorscale`.
 * @property {[number, string][]} colorscale
 * @property {number} xgap
 * @property {string[][]} [text]
 */

/**
 * @typedef {object} Axis
 * @property {number[]} range
 * @property {number[]} tickvals
 * @property {string[]} ticktext
 * @property {number} [tickangle]
 * @property {string} [side]
 * @property {{ size: number }} [tickfont] Replaces the size of `Layout.font`.
 */

/**
 * @typedef {object} Layout
 * @property {Axis} xaxis
 * @property {Axis} yaxis
 * @property {{ l: number, r: number, t: number, b: number }} margin
 * @property {{ color: string, size: number }} font
 * @property {string} paper_bgcolor
 * @property {number} [width]
 * @property {number} [height]
 * @property {Shape[]} [shapes]
 * @property {{ live?: boolean, label?: string, click?: ClickMap | null, highlight?: HighlightMap | null }} [meta]
 */

/**
 * The click for each tile of a heatmap. A string is a value for `field`.
 * @typedef {object} ClickMap
 * @property {(Click | string | null)[][]} [tiles]
 * @property {(Click | string | null)[]} [rows] Used where `tiles` has no entry, and on row labels.
 * @property {string} [field]
 * @property {Click} [shared] The rest of the click for each string.
 * @property {[string, string]} [position_keys] The fields that receive the tile's row and column.
 * @property {Fields} [fields] Set together with those two.
 */

/** @typedef {{ row: number, column: number, row_count: number, column_count: number }} TileBlock */

/**
 * The keys for linked hover. explorer/charts/highlights.py documents them.
 * @typedef {object} HighlightMap
 * @property {string[][]} [rows]
 * @property {string[][]} [columns]
 * @property {string[][][]} [tiles]
 * @property {(TileBlock & { keys: string[], prefix?: string })[]} [blocks]
 */

export {};
