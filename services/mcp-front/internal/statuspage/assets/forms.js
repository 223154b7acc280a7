// The forms work without this. It keeps a double tap from sending one twice, or from pressing a button of the next page.
"use strict";

const patience = 10000; // After this many milliseconds without an answer, a form may be sent again.
let sentAt = -Infinity;

addEventListener("click", (event) => {
  if (event.detail > 1 && event.target.closest("form button")) {
    event.preventDefault();
  }
});

addEventListener("submit", (event) => {
  if (event.timeStamp - sentAt < patience) {
    event.preventDefault();
  } else {
    sentAt = event.timeStamp;
  }
});

// The Back button can bring a page back with its variables.
addEventListener("pageshow", () => (sentAt = -Infinity));
