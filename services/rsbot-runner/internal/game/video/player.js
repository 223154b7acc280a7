// Plays <video data-stream="URL of live.m3u8" data-status="id of an element">
// while the viewer has <button data-watch="id of the video"> switched on.
// Fetching is what keeps a stream running, so a hidden tab fetches nothing.
(() => {
  "use strict";

  const CODEC = 'video/mp4; codecs="avc1.42C01F"';
  const STALL_MS = 10000;
  const MOST_SECONDS_BEHIND = 5;

  // Notice carries words for the viewer; a final one ends the watching.
  class Notice extends Error {
    constructor(words, final) {
      super(words);
      this.final = final;
    }
  }

  const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

  function once(target, event, signal) {
    return new Promise((resolve, reject) => {
      signal.throwIfAborted();
      const abort = () => reject(signal.reason);
      signal.addEventListener("abort", abort, { once: true });
      target.addEventListener(event, () => {
        signal.removeEventListener("abort", abort);
        resolve();
      }, { once: true });
    });
  }

  async function download(url, signal) {
    const response = await fetch(url, { signal, cache: "no-store" });
    if (response.redirected || response.status === 401 || response.status === 403) {
      throw new Notice("Sign in again to watch.", true);
    }
    if (!response.ok) {
      const plain = response.headers.get("Content-Type")?.startsWith("text/plain");
      throw plain ? new Notice(await response.text(), false) : new Error(response.statusText);
    }
    return response;
  }

  async function readPlaylist(url, signal) {
    const text = await (await download(url, signal)).text();
    return {
      init: text.match(/#EXT-X-MAP:URI="(.+)"/)[1],
      segments: text.split("\n").filter((line) => line && !line.startsWith("#")),
    };
  }

  // Each way to play returns a function that takes every new playlist.
  function playNatively(video, url) {
    video.src = url;
    return () => {};
  }

  async function playFromMediaSource(video, url, signal, init) {
    const source = new MediaSource();
    video.src = URL.createObjectURL(source);
    await once(source, "sourceopen", signal).finally(() => URL.revokeObjectURL(video.src));
    const buffer = source.addSourceBuffer(CODEC);
    buffer.mode = "sequence"; // a missed segment leaves no hole to stall in
    const append = async (name) => {
      const response = await download(new URL(name, url), signal);
      buffer.appendBuffer(await response.arrayBuffer());
      await once(buffer, "updateend", signal);
    };
    await append(init);

    let last;
    return async ({ segments }) => {
      const known = segments.indexOf(last);
      for (last of segments.slice(known < 0 ? -2 : known + 1)) await append(last);
      const end = buffer.buffered.end(buffer.buffered.length - 1);
      if (end - video.currentTime > MOST_SECONDS_BEHIND) video.currentTime = end - 2;
      if (video.currentTime - buffer.buffered.start(0) > 30) {
        buffer.remove(0, video.currentTime - 10);
        await once(buffer, "updateend", signal);
      }
    };
  }

  // follow plays one run of the encoder, and returns when it needs a new start.
  async function follow(video, say, signal, alive) {
    const play = window.MediaSource?.isTypeSupported(CODEC) ? playFromMediaSource : playNatively;
    if (play === playNatively && !video.canPlayType("application/vnd.apple.mpegurl")) {
      throw new Notice("This browser cannot play H.264 video.", true);
    }
    const url = new URL(video.dataset.stream, location.href);
    let playlist = await readPlaylist(url, signal);
    const { init } = playlist;
    const update = await play(video, url, signal, init);
    video.play().catch(() => {
      if (!signal.aborted) video.controls = true; // a phone that saves power wants a tap
    });
    let position = video.currentTime;
    while (playlist.init === init && !video.error) {
      await update(playlist);
      if (video.paused || video.currentTime !== position) {
        alive();
        say(video.paused ? "Paused" : "Live");
      }
      position = video.currentTime;
      await sleep(1000);
      signal.throwIfAborted();
      playlist = await readPlaylist(url, signal);
    }
  }

  function attach(button) {
    const video = document.getElementById(button.dataset.watch);
    const status = document.getElementById(video.dataset.status);
    const label = button.textContent;
    let wanted = false;
    let attempt; // aborts whatever is being fetched or played
    let retry;

    function say(words) {
      if (status && status.textContent !== words) status.textContent = words;
    }

    function restart() {
      clearTimeout(retry);
      attempt?.abort();
      attempt = undefined;
      video.removeAttribute("src");
      video.load();
      if (wanted && !document.hidden) start();
    }

    async function start() {
      const mine = (attempt = new AbortController());
      const restartIn = (ms) => {
        if (attempt !== mine) return;
        clearTimeout(retry);
        retry = setTimeout(restart, ms);
      };
      restartIn(STALL_MS);
      let notice = new Notice("Reconnecting…", false);
      try {
        await follow(video, say, mine.signal, () => restartIn(STALL_MS));
      } catch (error) {
        if (error instanceof Notice) notice = error;
      }
      if (attempt !== mine) return;
      if (notice.final) want(false);
      else restartIn(1000);
      say(notice.message);
    }

    function want(on) {
      wanted = on;
      button.textContent = on ? "Stop watching" : label;
      say(on ? "Connecting…" : "");
      restart();
    }

    video.muted = true;
    video.playsInline = true;
    button.addEventListener("click", () => want(!wanted));
    // Nothing is fetched for a paused video, so its encoder stops.
    video.addEventListener("pause", () => {
      if (!wanted || document.hidden || !video.paused || video.readyState === video.HAVE_NOTHING) return;
      want(false);
      say("Paused");
    });
    document.addEventListener("visibilitychange", restart);
  }

  document.querySelectorAll("button[data-watch]").forEach(attach);
})();
