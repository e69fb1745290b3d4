// The playback state machine. The browser owns the position and the fields, and requests frames.

/** @import { Activation, Version } from "./action_queue.js" */
/** @import { Click, Fields, Frame, FrameRequest, FrameResponse } from "./types.js" */
/** @import { PageView } from "./page_view.js" */
/** @import { Position, StorageRequest, Transport, Unit } from "./types.js" */
import { ActionQueue, isSameVersion } from "./action_queue.js";
import { compareAndSetStorage, readStorage } from "./storage.js";

/** At the "fastest" speed, the stride is chosen so that a run has at most this many frames. */
const MAX_FASTEST_FRAMES = 360;
const FASTEST_FRAME_RATE = 60;
const MAX_HOVER_FRAME_RATE = 4;
/** Text that changes more often than this in a second is unreadable, and costly to lay out. */
const MAX_TEXT_RATE = 8;
const BUFFER_SECONDS = 0.6;
/** Frames are due this much early, so that a rate equal to the display's skips no refresh. */
const FRAME_TOLERANCE_MS = 8;

/** Sends one request at a time. The next request carries every change made in the meantime. */
export class Player {
  position = 0;
  /** @type {Unit} */
  unit = "fact";
  /** Steps per second, or "fastest". Empty until a playback bar supplies its default. */
  speed = "";
  playing = false;
  /** Whether a player that is paused at the end moves with it, when a watched model trains. */
  followsEnd = true;
  /** @type {Fields} */
  fields = {};
  /** @type {PageView | null} Null until the first response. */
  view = null;
  /** @type {FrameRequest | null} The request in flight. */
  pendingRequest = null;
  /** @type {Version} That of the latest response. */
  version = { page: "", revision: -1 };

  #transport;
  #createView;
  #abortController = new AbortController();
  #actions = new ActionQueue();
  /** @type {Frame[]} */
  #frameBuffer = [];
  /** @type {Position} */
  #endPosition = { fact: 0, token: 0 };
  #paintedPosition = this.#endPosition;
  #paintedVersion = this.version;
  /** @type {string | null} */
  #layout = null;
  #datasetDigest = "";
  #stateUpdateId = "";
  #lastChangedKey = "window";
  /** @type {string | undefined} */
  #focusTarget;
  /** @type {string[]} */
  #storageKeys = [];
  /** Whether the state has changed since the last request was sent. */
  #isDirty = false;
  #shouldRewind = false;
  #isHovering = false;
  #nextFrameTime = 0;
  #animationFrameId = 0;
  // Starts at the current time, so that ids do not repeat after a reload.
  #lastRequestId = Date.now();

  /**
   * @param {Transport} transport
   * @param {(response: FrameResponse) => PageView} createView Called whenever the layout changes.
   */
  constructor(transport, createView) {
    this.#transport = transport;
    this.#createView = createView;
  }

  /** The last position of the run, in `unit`. */
  get end() {
    return this.#endPosition[this.unit];
  }

  /** Whether the position is the end of the run, wherever that will be. */
  get isFollowing() {
    return this.followsEnd && !this.playing && this.position >= this.end;
  }

  /** Aborted by `dispose`. */
  get signal() {
    return this.#abortController.signal;
  }

  get #frameRate() {
    return Number(this.speed) || FASTEST_FRAME_RATE;
  }

  get #isFastPlayback() {
    return this.playing && this.#frameRate > MAX_HOVER_FRAME_RATE;
  }

  get #needsHover() {
    return this.#isHovering && !this.#isFastPlayback;
  }

  /**
   * Applies `response`, which answers a request or was pushed by the host.
   * @param {FrameResponse} response
   */
  receive(response) {
    if (this.signal.aborted) return;
    const { request, state_update: stateUpdate } = response;
    const [frame] = response.frames;
    const version = { page: response.page, revision: response.revision };
    const answersRequest = request.id === this.pendingRequest?.id;
    const hasNewLayout = response.layout !== this.#layout;
    const hasStateUpdate = stateUpdate.id !== this.#stateUpdateId;
    const setsPosition = hasStateUpdate && stateUpdate.sets_position;
    const invalidatesBuffer = hasStateUpdate || !isSameVersion(version, this.version);

    if (hasNewLayout) this.#replaceView(response);
    if (response.dataset_digest !== this.#datasetDigest) this.view?.resetZoom();
    if (invalidatesBuffer) {
      this.#frameBuffer = [];
      // A request in flight continues from the discarded frames, so its response is stale too.
      this.#isDirty ||= this.playing;
    }
    if (hasStateUpdate) this.#applyStateUpdate(response);
    // An edit while paused returns the page from the current fact to the typed question.
    const hasNewRevision = version.revision !== this.version.revision;
    if (hasNewRevision && !this.playing && this.#lastChangedKey === "time") {
      this.#lastChangedKey = "window";
      this.#isDirty = true;
    }
    this.version = version;
    this.#datasetDigest = response.dataset_digest;
    const wasFollowing = this.isFollowing && !hasNewLayout;
    this.#endPosition = response.end_position;
    if (wasFollowing) this.position = this.end;
    if (setsPosition) {
      this.position = frame.position[this.unit];
      this.playing = false;
    }
    this.position = Math.min(this.position, this.end);

    const awaitsResponse = this.pendingRequest !== null && !answersRequest;
    const isStale = this.#isDirty || awaitsResponse || request.dark !== this.view?.isDark;
    const isCurrent = answersRequest && !isStale;
    if (answersRequest || hasStateUpdate) this.pendingRequest = null;
    if (this.playing) {
      if (isCurrent && !invalidatesBuffer && request.is_playing)
        this.#frameBuffer.push(...response.frames);
    } else if (!request.is_playing || setsPosition || hasNewLayout) {
      // A stale frame is still painted, so that typing and scrubbing give continuous feedback.
      this.#paint(frame);
      const isAtOtherPosition = !answersRequest && frame.position[this.unit] !== this.position;
      this.#isDirty ||= !this.pendingRequest && (isStale || isAtOtherPosition);
      if (isCurrent) this.position = frame.position[this.unit];
    } else if (invalidatesBuffer) {
      this.#isDirty = true;
    }

    // The first frame of a changed run has no hover text.
    this.#isDirty ||= invalidatesBuffer && this.#needsHover && !frame.include_hover;
    if (this.#actions.acknowledge(response.acknowledged_action_id) && this.#actions.oldest)
      this.#isDirty = true;
    if (response.storage) this.#applyStorageRequest(response.storage);
    this.#update();
  }

  /**
   * Applies `click`, unless `event` is the second half of a double click.
   * @param {Click} click
   * @param {Activation} [event]
   */
  handleClick({ fields = {}, position, page, action, play, focus }, event) {
    if (event && this.#actions.isRepeatedActivation(event, this.#paintedVersion)) return;
    Object.assign(this.fields, fields);
    // Large charts follow the last changed field, ignoring keys that start with _ or @.
    this.#lastChangedKey =
      Object.keys(fields).find((key) => !/^[_@]/.test(key)) ?? this.#lastChangedKey;
    this.view?.setInputValues(this.fields);
    const target = position?.[this.unit];
    if (typeof target === "number" && Number.isFinite(target)) {
      this.position = target;
      this.playing = false;
      this.#lastChangedKey = "time";
    }
    const actions = action ? [action] : [];
    if (page && page !== this.version.page) actions.push({ type: "Navigate", page });
    if (actions.length > 0) this.#actions.enqueue(actions, this.#paintedVersion, event);
    if (actions.length > 0 || fields._download) this.playing = false;
    this.#focusTarget = focus;
    if (play) this.play();
    else this.refresh();
  }

  /**
   * Runs the keyboard shortcut for `event`, if there is one.
   * @param {KeyboardEvent} event
   */
  handleKey(event) {
    // After any other key, such as Tab, the next Enter is a separate activation.
    if (event.key !== "Enter" && event.key !== " ") this.#actions.resetActivation();
    if (this.view?.runShortcut(event)) event.preventDefault();
  }

  /**
   * Sends the session the new value of `key`, which another tab has written, if the session uses it.
   * @param {string | null} key
   */
  handleStorageChange(key) {
    if (key !== null && this.#storageKeys.includes(key)) this.refresh();
  }

  /**
   * Pauses at `position`, clamped to the run.
   * @param {number} position
   */
  seek(position) {
    this.handleClick({ position: { [this.unit]: Math.max(0, Math.min(position, this.end)) } });
  }

  /** Pauses at the end of the run, and returns from the last fact to the typed question. */
  seekToEnd() {
    this.followsEnd = true;
    this.position = this.end;
    this.#lastChangedKey = "window";
    this.pause();
  }

  /** Starts playback, from the beginning if the position is at the end. */
  play() {
    if (!this.end) return;
    this.followsEnd = true;
    this.#shouldRewind = this.position >= this.end;
    this.playing = true;
    this.#lastChangedKey = "time";
    this.#nextFrameTime = 0;
    this.refresh();
    cancelAnimationFrame(this.#animationFrameId);
    this.#scheduleTick();
  }

  pause() {
    this.playing = false;
    this.refresh();
  }

  /** @param {Unit} unit */
  setUnit(unit) {
    // The painted frame may lag behind a seek to either end.
    const position = this.position >= this.end ? this.#endPosition : this.#paintedPosition;
    if (this.position !== 0) this.position = position[unit];
    this.unit = unit;
    this.refresh();
  }

  /** @param {string} speed */
  setSpeed(speed) {
    this.speed = speed;
    this.#nextFrameTime = 0;
    this.refresh();
  }

  /**
   * Records whether the pointer is over a chart, and requests hover text if the frame has none.
   * @param {boolean} isHovering
   */
  setHovering(isHovering) {
    const hasChanged = isHovering !== this.#isHovering;
    this.#isHovering = isHovering;
    const willHaveHover = (this.pendingRequest ?? this.#frameBuffer.at(-1))?.include_hover ?? true;
    if (hasChanged && this.#needsHover && !(willHaveHover && this.view?.hasHover)) this.refresh();
  }

  /** Discards the buffered frames, and requests the current state. */
  refresh() {
    this.#isDirty = true;
    this.#frameBuffer = [];
    this.#update();
  }

  /** Pauses and abandons the request in flight. The next response rebuilds the view. */
  resetConnection() {
    this.pendingRequest = null;
    this.#layout = null;
    this.playing = false;
  }

  /** Stops playback, removes all listeners, and ignores further responses. */
  dispose() {
    this.#abortController.abort();
    this.playing = false;
    this.view?.dispose();
    this.view = null;
  }

  /** @param {FrameResponse} response */
  #replaceView(response) {
    this.view?.dispose();
    this.#isHovering = false;
    this.view = this.#createView(response);
    this.#layout = response.layout;
    this.view.setInputValues(this.fields);
  }

  /** @param {FrameResponse} response */
  #applyStateUpdate({ state_update: update, request }) {
    // A new player has missed the earlier updates, but the request has all of them applied.
    const isIncremental = this.#stateUpdateId !== "" && !update.replaces_fields;
    const fields = isIncremental ? update.fields : request.fields;
    if (Object.keys(fields).length > 0) this.#lastChangedKey = "window";
    this.fields = update.replaces_fields ? { ...fields } : { ...this.fields, ...fields };
    this.#stateUpdateId = update.id;
    this.view?.setInputValues(this.fields);
  }

  /**
   * Applies `writes`, and schedules a request if the session lacks the current value of a key.
   * @param {StorageRequest} storageRequest
   */
  #applyStorageRequest({ refresh, keys, writes }) {
    const hasConflict = writes.map(compareAndSetStorage).includes(false);
    this.#isDirty ||=
      refresh || hasConflict || keys.some((key) => !this.#storageKeys.includes(key));
    this.#storageKeys = keys;
  }

  #scheduleTick() {
    this.#animationFrameId = requestAnimationFrame((time) => this.#tick(time));
  }

  /** @param {number} time */
  #tick(time) {
    if (!this.playing || !this.view?.isConnected) return;
    this.#scheduleTick();
    if (time < this.#nextFrameTime) return;
    const frame = this.#frameBuffer.shift();
    if (!frame) return;
    this.position = frame.position[this.unit];
    this.#shouldRewind = false;
    this.#nextFrameTime = time + 1000 / this.#frameRate - FRAME_TOLERANCE_MS;
    this.#paint(frame);
    // At the end of the run, the page returns from the last fact to the typed question.
    if (this.position >= this.end) this.#lastChangedKey = "window";
    if (this.#isFinalFrame(frame)) this.pause();
    else this.#update();
  }

  /** @param {Frame} frame */
  #isFinalFrame(frame) {
    return frame.is_breakpoint || frame.position[this.unit] >= this.end;
  }

  /** @param {Frame} frame */
  #paint(frame) {
    this.#paintedPosition = frame.position;
    this.#paintedVersion = this.version;
    const focusTarget = this.#focusTarget;
    this.#focusTarget = undefined;
    this.view?.paint(frame, !this.playing, focusTarget);
    if (frame.regions.download && this.fields._download) {
      delete this.fields._download;
      this.view?.download(frame.regions.download);
    }
  }

  #update() {
    this.#sendRequestIfNeeded();
    this.view?.showStatus(this.pendingRequest !== null || this.playing);
  }

  #sendRequestIfNeeded() {
    if (!this.view || this.pendingRequest || !(this.#isDirty || this.playing)) return;
    const playbackRange = this.playing ? this.#getPlaybackRange() : {};
    if (!playbackRange) return;
    this.pendingRequest = {
      id: ++this.#lastRequestId,
      state_update_id: this.#stateUpdateId,
      position: this.isFollowing ? Number.MAX_SAFE_INTEGER : this.position,
      unit: this.unit,
      include_hover: this.#needsHover,
      dark: this.view.isDark,
      last_changed_key: this.#lastChangedKey,
      fields: { ...this.fields },
      action: this.#actions.oldest,
      storage: Object.fromEntries(this.#storageKeys.map((key) => [key, readStorage(key)])),
      ...playbackRange,
    };
    this.#isDirty = false;
    this.#transport.send(this.pendingRequest);
  }

  /**
   * Returns the request fields for the next frames, or null if the buffer needs no more.
   * @returns {Partial<FrameRequest> | null}
   */
  #getPlaybackRange() {
    const lastFrame = this.#frameBuffer.at(-1);
    const bufferSize = Math.max(2, Math.ceil(this.#frameRate * BUFFER_SECONDS));
    if (lastFrame && (this.#isFinalFrame(lastFrame) || this.#frameBuffer.length > bufferSize))
      return null;
    const stride = this.speed === "fastest" ? Math.ceil(this.end / MAX_FASTEST_FRAMES) : 1;
    const startPosition = this.#shouldRewind ? null : this.position;
    const previousPosition = lastFrame ? lastFrame.position[this.unit] : startPosition;
    return {
      previous_position: previousPosition,
      first_position: previousPosition === null ? 0 : Math.floor(previousPosition) + stride,
      stride,
      // The first batch is smaller, so that playback starts sooner.
      frame_count: lastFrame ? bufferSize : Math.ceil(bufferSize / 3),
      is_fast_playback: this.#isFastPlayback,
      text_interval: Math.ceil(this.#frameRate / MAX_TEXT_RATE),
    };
  }
}
