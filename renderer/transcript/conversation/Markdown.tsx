// A transcript's text is untrusted: HTML in it is shown as text, and nothing in it is fetched.
import "./markdown.css";
import { type MouseEvent, memo, type ReactElement, type ReactNode, useDeferredValue } from "react";
import ReactMarkdown, { type Components } from "react-markdown";
import rehypeHighlight from "rehype-highlight";
import remarkGfm from "remark-gfm";
import { callMain } from "../../bridge.ts";
import { reportFailure } from "../../state/notices.ts";
import { createLazy } from "../../ui/lazy.ts";

const PLUGINS = [[remarkGfm, { singleTilde: false }]] satisfies Parameters<typeof ReactMarkdown>[0]["remarkPlugins"];
/** A longer text is first shown plain, and parsed in a render that input can interrupt. */
const MAX_SYNC_LENGTH = 4_000;
/** The parser's time grows with the square of these counts. */
const MAX_DELIMITERS_PER_BLOCK = 1_000;
const MAX_PROSE_LINES = 1_200;
const DEEP_NESTING = /^[ \t]*(?:[>*+-][ \t]*|\d+[.)][ \t]+){24}[^\n]*?[^\s*-]/m;

function isCheapToParse(text: string): boolean {
  const prose = text.replace(/^```.*?^```/gms, "");
  return (
    !DEEP_NESTING.test(text) &&
    prose.split("\n").length <= MAX_PROSE_LINES &&
    prose.split("\n\n").every(block => (block.match(/[*_~[\]]/g)?.length ?? 0) <= MAX_DELIMITERS_PER_BLOCK)
  );
}

/** The plugin would compile its grammars again for each message. */
const getHighlighter = createLazy(() => rehypeHighlight());

/** The highlighter's time grows with the square of a line's length. */
const shouldHighlight = (text: string): boolean => /```\w/.test(text) && !/^.{2000}/m.test(text);

function Link({ href, children }: { href?: string; children?: ReactNode }): ReactElement {
  const url = URL.parse(href ?? "");
  if (url?.protocol !== "http:" && url?.protocol !== "https:") return <span title={href}>{children}</span>;
  const openLink = (event: MouseEvent): void => {
    event.preventDefault();
    reportFailure(callMain("transcript.openLink", { url: url.href }));
  };
  return (
    <a href={url.href} title={url.href} draggable={false} onClick={openLink}>
      {children ?? url.href}
    </a>
  );
}

/** A message's headings have no relation to the page's outline. */
const createHeading =
  (level: number): Components["h1"] =>
  ({ children }) => <p className={`markdown-heading markdown-heading-${level}`}>{children}</p>;

const COMPONENTS: Components = {
  a: Link,
  img: ({ src, alt }) => <Link href={src}>[Image: {alt || src}]</Link>,
  input: ({ checked }) => (checked ? "☑" : "☐"),
  th: ({ children, style }) => (children ? <th style={style}>{children}</th> : <td />),
  ...Object.fromEntries([1, 2, 3, 4, 5, 6].map(level => [`h${level}`, createHeading(level)])),
};

export const Markdown = memo(function Markdown({ text }: { text: string }): ReactElement {
  const isParsed = useDeferredValue(true, text.length <= MAX_SYNC_LENGTH);
  return (
    <div className="markdown selectable" dir="auto">
      {isParsed && isCheapToParse(text) ? (
        <ReactMarkdown
          remarkPlugins={PLUGINS}
          rehypePlugins={shouldHighlight(text) ? [getHighlighter] : []}
          components={COMPONENTS}
        >
          {text}
        </ReactMarkdown>
      ) : (
        <p>{text}</p>
      )}
    </div>
  );
});
