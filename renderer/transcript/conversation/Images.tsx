import { useQuery } from "@tanstack/react-query";
import { type ReactElement, useLayoutEffect, useRef } from "react";
import { callMain } from "../../bridge.ts";
import { Spinner } from "../../ui/states.tsx";
import type { RowProps } from "./RowDetail.tsx";

const MAX_IMAGE_COUNT = 20;
const MAX_CANVAS_SIDE = 1_600;

/** Draws on a canvas, so that the page needs no URL for it and only raster formats are decoded. */
function StoredImage({ id, row, image }: RowProps & { image: number }): ReactElement {
  const canvasRef = useRef<HTMLCanvasElement>(null);
  const { data: bitmap, error } = useQuery({
    queryKey: ["image", id, row.index, row.line, image],
    queryFn: async () =>
      createImageBitmap(new Blob([await callMain("transcript.image", { id, row: row.index, image })])),
  });
  useLayoutEffect(() => {
    const canvas = canvasRef.current;
    if (!canvas || !bitmap) return;
    const scale = Math.min(1, MAX_CANVAS_SIDE / Math.max(bitmap.width, bitmap.height));
    [canvas.width, canvas.height] = [Math.ceil(bitmap.width * scale), Math.ceil(bitmap.height * scale)];
    canvas.getContext("2d")?.drawImage(bitmap, 0, 0, canvas.width, canvas.height);
  }, [bitmap]);
  if (error) return <p className="small muted">An image cannot be shown. {error.message}</p>;
  if (!bitmap) return <Spinner />;
  return <canvas ref={canvasRef} role="img" aria-label={`Image, ${bitmap.width} by ${bitmap.height} pixels`} />;
}

export function Images({ id, row }: RowProps): ReactElement | undefined {
  if (row.imageCount === 0) return undefined;
  const images = Array.from({ length: Math.min(row.imageCount, MAX_IMAGE_COUNT) }, (_, index) => index);
  return (
    <div className="message-images">
      {images.map(image => (
        <StoredImage key={image} {...{ id, row, image }} />
      ))}
      {row.imageCount > MAX_IMAGE_COUNT && <p className="small muted">And {row.imageCount - MAX_IMAGE_COUNT} more.</p>}
    </div>
  );
}
