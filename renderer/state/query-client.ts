import { QueryClient } from "@tanstack/react-query";

/** Requests use IPC, so the network's state is irrelevant. An unused result is dropped, since files change. */
export const queryClient = new QueryClient({
  defaultOptions: {
    queries: { networkMode: "always", retry: false, refetchOnWindowFocus: false, gcTime: 0 },
    mutations: { networkMode: "always" },
  },
});
