// Package web holds the plumbing that Waygate's web pages share: sessions, protection
// against cross-site request forgery (CSRF), rate limits, security headers and the base style.
//
// It has no router and no middleware. A site calls the parts that it needs, usually in this order:
//
//  1. [SetHeaders] on every answer, and [SetPageHeaders] on those that a browser shows.
//  2. [Sessions.Load] to learn who is asking. Signing in calls [Sessions.Start], and signing out [Sessions.End].
//  3. For a POST, [Forms.Parse], and then [CheckCSRFToken] if the form acts for someone who is signed in.
//  4. [RateLimiter.Allow], keyed by the user or, for a stranger, by [TrustedProxies.ClientAddress].
//
// Each site keeps its sessions in its own storage and format, behind a [SessionStore].
//
// Code that fetches a URL from outside checks the address that it dials with [IsPublic] and [IsAmong].
package web
